// REST calls with the browser's session.

import { site } from "./format.js";

export class ApiError extends Error {
  constructor(message, status, fields = {}) {
    super(message);
    this.status = status;
    this.fields = fields;
  }
}

/** A relative path lies under the page's site. */
export function apiUrl(path, query = {}) {
  const url = new URL(path, `${location.origin}/api/v1/sites/${site.slug}/`);
  for (const [name, value] of Object.entries(query)) {
    if (value != null) url.searchParams.set(name, value);
  }
  return url;
}

export async function api(path, { body, method = body ? "POST" : "GET", query, signal } = {}) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, answer;
  try {
    response = await fetch(apiUrl(path, query), { method, headers, body, signal });
    answer = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  } catch {
    throw new ApiError("The server cannot be reached.", 0);
  }
  if (response.ok) return answer;
  const message = answer?.detail ?? `The server answered ${response.status}.`;
  const sentence = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()); // A file's name stays as it is.
  throw new ApiError(sentence, response.status, answer?.fields);
}
