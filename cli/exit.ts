export const EXIT_OK = 0;
export const EXIT_FAILED = 1;
/** A wrong call, query or config. */
export const EXIT_MISUSED = 2;
