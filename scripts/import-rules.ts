import { posix } from 'node:path';

/** The folders that each may import, besides itself. */
export const LAYERS: Readonly<Record<string, readonly string[]>> = {
  runtime: [],
  drivers: ['runtime'],
  'firmware-bridge': ['runtime', 'drivers'],
  gateway: ['runtime', 'drivers', 'firmware-bridge'],
  sim: ['runtime', 'drivers', 'firmware-bridge', 'gateway'],
  nodes: ['runtime', 'drivers', 'firmware-bridge', 'gateway', 'sim'],
  cli: ['runtime', 'drivers', 'firmware-bridge', 'gateway', 'sim'],
};

const IMPORT = /(?:^(?:import|export)\b[^;'"`]*?\bfrom |^import |\bimport\()\s*'([^']+)'/gm;
const IMPURE =
  /\b(?:Date\.now|new Date\(\)|Math\.random|performance\.now|process\.|console\.|set(?:Timeout|Interval|Immediate)\()/;

/** Every breach of the layering in a set of source files, given as text by path. Imports of types count too. */
export function findBreaches(files: ReadonlyMap<string, string>): string[] {
  const breaches: string[] = [];
  const graph = new Map<string, string[]>();
  for (const [path, text] of files) {
    const layer = path.split('/')[0];
    const specifiers = [...text.matchAll(IMPORT)].map(([, specifier]) => specifier);
    const targets = specifiers
      .filter((specifier) => specifier.startsWith('.'))
      .map((specifier) => posix.join(posix.dirname(path), specifier).replace(/\.js$/, '.ts'));
    graph.set(path, targets);
    for (const target of targets) {
      if (![layer, ...LAYERS[layer]].includes(target.split('/')[0])) breaches.push(`${path} may not import ${target}`);
    }
    if (layer !== 'runtime') continue;
    const outside = specifiers.find((specifier) => !specifier.startsWith('.')) ?? IMPURE.exec(text)?.[0];
    if (outside !== undefined) breaches.push(`${path} uses ${outside}, but the runtime has no I/O, clock or chance`);
  }
  return [...breaches, ...findCircles(graph)];
}

function findCircles(graph: ReadonlyMap<string, readonly string[]>): string[] {
  const circles: string[] = [];
  const cleared = new Set<string>();
  const visit = (path: string, trail: readonly string[]): void => {
    if (trail.includes(path)) {
      circles.push(`imports run in a circle: ${[...trail.slice(trail.indexOf(path)), path].join(' → ')}`);
    } else if (!cleared.has(path)) {
      for (const target of graph.get(path) ?? []) visit(target, [...trail, path]);
      cleared.add(path);
    }
  };
  for (const path of graph.keys()) visit(path, []);
  return circles;
}
