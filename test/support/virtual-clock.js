export { VirtualClock } from '../../sim/virtual-clock.ts';
