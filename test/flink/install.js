/** Runs once before the tests on Flink. They are asked for by name, so whatever is missing fails them, and never skips. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const VERSION = '2.1';
const PACKAGES = ['apache-flink', 'apache-flink-libraries'].map((name) => `${name}=${VERSION}`);

const runs = (command) => spawnSync(command, ['--version']).status === 0;

export default function setUp(project) {
  if (!runs('javac'))
    throw new Error('The Flink tests need a JDK, 17 or later. On Debian, install default-jdk-headless.');
  const home = process.env.FLINK_HOME || cachedHome();
  const libraries = join(home, 'lib');
  if (!existsSync(libraries)) throw new Error(`There is no Flink in ${home}: it has no lib folder.`);
  project.provide('flinkLibraries', libraries);
}

function cachedHome() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir');
  const home = join(cache, `flink-${VERSION}`);
  if (existsSync(home)) return home;
  if (!runs('micromamba')) {
    throw new Error(
      `The Flink tests need Flink ${VERSION}. Set FLINK_HOME to one, or install micromamba, which gets it from conda-forge.`,
    );
  }
  console.error(`Installing Flink ${VERSION} from conda-forge into ${home}: about 300 MB to download.`);
  mkdirSync(cache, { recursive: true });
  // It takes its place only once it is whole.
  const scratch = mkdtempSync(`${home}-`);
  try {
    const prefix = join(scratch, 'prefix');
    // The packages depend on Python and all its data libraries, but only their jars are wanted.
    const options = ['--yes', '--quiet', '--no-deps', '--override-channels', '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', ...options, '--prefix', prefix, ...PACKAGES], { stdio: 'inherit' });
    renameSync(join(prefix, 'pyflink'), home);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return home;
}
