import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/process.js';

const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

const read = (page) => readFileSync(join(ROOT, page), 'utf8');

function anchorsOf(page) {
  return [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isBroken(page, link) {
  const [file, anchor] = link.split('#');
  const target = file === '' ? page : join(dirname(page), file);
  return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test.each(['README.md', ...pagesIn('docs'), ...pagesIn('examples')])('%s has no broken link or merge mark', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => isBroken(page, link))).toEqual([]);
  expect(read(page)).not.toMatch(/^(?:<{7}|>{7})/m);
});
