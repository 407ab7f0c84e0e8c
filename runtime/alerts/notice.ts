/** An alert operator emits the key's row with these columns after it. */
export const NOTICE_OP = 0;
/** When the key was raised. With NOTICE_ORDINAL, which separates raisings in one instant, it makes the alert's id. */
export const NOTICE_ONSET = 1;
export const NOTICE_ORDINAL = 2;
export const NOTICE_NAMES: readonly string[] = ['#op', '#onset', '#ordinal'];

export const ALERT_OPS = ['fire', 'clear', 'stale'] as const;
export type AlertOp = (typeof ALERT_OPS)[number];
