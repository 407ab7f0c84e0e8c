/** Of all this process's threads. Unlike the clock, it stands still while other processes have the machine. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
