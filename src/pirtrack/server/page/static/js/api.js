// Requests to the server.

/** A failure with a message that is meant for the user. */
export class Refusal extends Error {}
export class Unreachable extends Refusal {}
export class Conflict extends Refusal {}

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  return `api/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

async function request(url, options) {
  let response, text;
  try {
    response = await fetch(url, options);
    text = await response.text();
  } catch {
    throw new Unreachable("The server cannot be reached.");
  }
  if (response.status === 401) location = `login${location.hash}`;
  const content = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return content;
  // What a proxy answers in place of a server that is down.
  if ([502, 503, 504].includes(response.status) && !content) throw new Unreachable("The server cannot be reached.");
  throw new (response.status === 409 ? Conflict : Refusal)(
    content?.detail ?? `The server answered ${response.status}.`,
  );
}

export const get = (path, query) => request(address(path, query));

export const post = (path, content = {}) =>
  request(address(path), {
    method: "POST",
    headers: { "content-type": content instanceof Blob ? "application/octet-stream" : "application/json" },
    body: content instanceof Blob ? content : JSON.stringify(content),
  });

/** Wraps an async function so that an answer overtaken by a later call never arrives. A poll must not await it. */
export function latestOnly(work) {
  let calls = 0;
  return async (...values) => {
    const call = ++calls;
    const result = await work(...values);
    return call === calls ? result : new Promise(() => {});
  };
}
