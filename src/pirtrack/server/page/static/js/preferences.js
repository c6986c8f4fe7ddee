// What this browser remembers. Behind a proxy the origin is shared with other pages, so keys carry the path.

const PREFIX = `pirtrack${new URL(".", location).pathname}`;

const keyed = (storage) => ({
  get: (key) => storage.getItem(PREFIX + key),
  set(key, value) {
    storage.removeItem(PREFIX + key);
    try {
      if (value !== null) storage.setItem(PREFIX + key, value);
    } catch {
      // The storage is full, and the page works without it.
    }
  },
});

export const preferences = keyed(localStorage);
/** These last as long as the tab. */
export const tabNotes = keyed(sessionStorage);

/** crypto.randomUUID is missing over plain HTTP. */
export const randomKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** Tells the jobs that this browser has asked for from those of others. */
export const device = preferences.get("device") ?? randomKey();
preferences.set("device", device);
