import { describe, expect, test } from 'vitest';
import { refusalOf, timeline } from '../../support/engine.js';

describe('an alert on single readings', () => {
  const hot = (hold = '') =>
    timeline(`CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 30 ${hold}`);

  test('fires at once, without waiting out the lateness', () => {
    expect(hot().at(10, { temp: 31 }).lines).toEqual(['10 fire 1 31']);
  });

  test('can be fired by a late reading, but not cleared by one', () => {
    const story = hot().at(100, { sensor: 2, temp: 0 }).at(10, { temp: 31 }).at(11, { temp: 20 });
    expect(story.lines).toEqual(['10 fire 1 31']);
    expect(story.at(100, { temp: 21 }).lines).toEqual(['10 fire 1 31', '100 clear 1 21']);
  });

  test('is not cleared by a reading older than the one that fired it', () => {
    expect(hot().at(10, { temp: 31 }).at(9, { temp: 20 }).until(20).lines).toEqual(['10 fire 1 31']);
  });

  test('ends a hold before a reading that comes just after it, though the watermark has not got there', () => {
    const story = hot('FOR 5 SECONDS').at(1, { temp: 31 }).at(4, { temp: 32 }).at(6.001, { temp: 20 });
    expect(story.lines).toEqual(['6 fire 1 32', '6.001 clear 1 20']);
  });

  test('stores no key that is calm', () => {
    const story = hot().at(0, { temp: 20 }).until(0);
    const before = story.engine.stateBytes;
    for (let sensor = 1; sensor < 2000; sensor++) story.at(sensor, { sensor, temp: 20 }).until(sensor);
    expect(story.engine.stateBytes).toBe(before);
  });

  test('has one id from fire to clear, and a new one each time, even within an instant', () => {
    const idsOf = (story) => story.at(1, { temp: 31 }, { temp: 20 }, { temp: 31 }).results.map(({ id }) => id);
    const [fired, cleared, again] = idsOf(hot());
    expect(cleared).toBe(fired);
    expect(again).not.toBe(fired);
    expect(idsOf(hot())).toEqual([fired, cleared, again]);
  });
});

describe('an alert on a window', () => {
  test('goes stale rather than clear when its sensor dies, and keeps its id', () => {
    const story = timeline(`CREATE ALERT warm BY sensor AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 5 SECONDS]
      GROUP BY sensor FIRE WHEN mean > 30 CLEAR WHEN mean < 28 SEVERITY Critical`);
    story.at(1, { temp: 31 }).at(20, { temp: 29 }).at(21, { temp: 20 }).until(60);
    expect(story.lines).toEqual(['1 fire 1 31', '6 stale 1 31', '20 fire 1 29', '21 clear 1 24.5']);
    expect(new Set(story.results.map(({ id, severity }) => `${id.length} ${severity} ${id}`)).size).toBe(1);
    expect(story.results[0].severity).toBe('critical');
  });

  test('with several rows for a key, shows one that fires and clears only when all do', () => {
    const story = timeline(
      'CREATE ALERT a BY sensor AS SELECT sensor, temp FROM R [RANGE 5 SECONDS] FIRE WHEN temp > 30',
    );
    expect(story.at(1, { temp: 31 }, { temp: 10 }).at(3, { temp: 11 }).until(20).lines).toEqual([
      '1 fire 1 31',
      '6 clear 1 11',
    ]);
  });

  test('with no FIRE WHEN, follows the row itself', () => {
    const story = timeline(
      'CREATE ALERT a BY site, sensor AS SELECT site, sensor FROM R [RANGE 5 SECONDS] WHERE temp > 30',
    );
    story.at(1, { temp: 31, site: 'x' }).at(2, { temp: 31, site: 'x' }).until(20);
    expect(story.lines).toEqual(['1 fire x 1', '7 clear x 1']);
  });
});

describe('a silence alert', () => {
  test('counts only readings that pass WHERE, and one that comes just in time prevents it', () => {
    const story = timeline('CREATE ALERT quiet BY sensor ON R WHERE temp IS NOT NULL SILENT FOR 10 SECONDS');
    story.at(0, { temp: 1 }).at(10, { temp: 1 }).at(15, { temp: null }).at(25, { temp: 1 }).until(30);
    expect(story.lines).toEqual(['20 fire 1', '25 clear 1']);
  });

  test('with no key, fires though nothing has ever come', () => {
    const story = timeline('CREATE ALERT quiet ON R SILENT FOR 30 DAYS');
    story.engine.start(0);
    expect(story.until(4e6).lines).toEqual([`${30 * 86_400} fire`]);
  });
});

describe('with no window', () => {
  test('a condition on the age of a reading fires on time', () => {
    const story =
      timeline(`CREATE ALERT open BY sensor AS SELECT sensor FROM R o WHERE site = 'open' AND time <= NOW - 2 MINUTES
      AND sensor NOT IN (SELECT sensor FROM R [RANGE 1 HOUR] WHERE site = 'closed')`);
    story
      .at(1, { site: 'open' }, { sensor: 2, site: 'open' })
      .at(60, { sensor: 2, site: 'closed' })
      .at(200, { site: 'closed' });
    expect(story.until(300).lines).toEqual(['121 fire 1', '200 clear 1']);
  });

  test('an age in FIRE WHEN, which could never be reached, is refused', () => {
    expect(refusalOf('CREATE ALERT old AS SELECT time FROM R FIRE WHEN NOW - time > 5 SECONDS').hint).toContain(
      'SILENT',
    );
  });
});
