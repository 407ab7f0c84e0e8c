import { expect, test } from 'vitest';
import { siteFolder } from '../support/gateway.js';
import { weir } from '../support/process.js';

test('explain draws every query, or gives its plan as JSON', async () => {
  const folder = siteFolder({ 'bad.sql': 'CREATE VEIW v' });
  expect((await weir(['explain', 'q.sql'], folder)).stdout).toMatch(/copy[\s\S]*hot[\s\S]*join/i);
  expect(JSON.parse((await weir(['explain', 'q.sql', '--format', 'json'], folder)).stdout)).toMatchObject([
    { query: 'copy', kind: 'stream', plan: expect.anything() },
    { query: 'hot', kind: 'alert', plan: expect.anything() },
  ]);
  expect((await weir(['explain', 'bad.sql'], folder)).status).toBe(2);
});
