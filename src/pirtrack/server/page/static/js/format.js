// Numbers and times as people read them. Times are seconds since the epoch, shown in the viewer's time zone.

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(time * 1000);
};

export const clock = formatter({ timeStyle: "short" });
export const day = formatter({ month: "short", day: "numeric" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "medium" });

const ranges = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
export const period = (start, end) => ranges.formatRange(start * 1000, end * 1000);

export function duration(seconds) {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${(minutes / 1440).toFixed(1)} days`;
}

export const ago = (seconds) => (seconds < 2 ? "just now" : `${duration(seconds)} ago`);
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
export const chance = (probability) => percent(Math.min(probability, 0.99)); // rounding must not claim certainty
export const metres = (length) => `${length.toFixed(2)} m`;
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);
export const shortId = (id) => id.replace(/^binary_sensor\./, "");
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The value of a datetime-local input, and back. */
export function toInput(time) {
  const date = new Date(time * 1000);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
export const fromInput = (value) => new Date(value) / 1000;
