/** `weir-edge/drivers`: what it takes to write a device of your own. */
export type { Device, Records } from './devices/device.js';
export { type FrameRules, FrameScanner, type Verdict } from './devices/scanner.js';
export type { Dialogue, Exchange, Reply } from './dialogue.js';
export type { Decoder } from './formats/decoder.js';
export { bytesOfFrame, type Frame, textOfFrame } from './text.js';
