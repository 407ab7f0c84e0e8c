/** What a fixed reader has seen. */
export interface TagRead {
  /** In hex. */
  readonly tag: string;
  /** In dBm. */
  readonly rssi: number;
  readonly antenna: number;
  readonly timeMs: number;
}
