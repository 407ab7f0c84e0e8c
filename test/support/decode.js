/** Runs frames through a format's decoder. `fields` gives each one's type by name. */
export function decode(format, fields, frames) {
  const found = { rows: [], rejected: [], warnings: [] };
  const decoder = format.createDecoder(
    Object.entries(fields).map(([name, type]) => ({ name, type })),
    {
      add: (values) => found.rows.push([...values]),
      reject: ({ reason }) => found.rejected.push(reason),
      warn: (message) => found.warnings.push(message),
    },
  );
  for (const frame of frames) decoder.decode(frame);
  return found;
}
