// Calls to the public API. The key lasts as long as the browser tab.

export const key = {
  get: () => sessionStorage.getItem("whytree-key"),
  set: (value) => (value ? sessionStorage.setItem("whytree-key", value) : sessionStorage.removeItem("whytree-key")),
};

export async function call(method, path, body, headers = {}) {
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body });
  const type = response.headers.get("Content-Type") ?? "";
  if (response.ok) return type.startsWith("application/json") ? response.json() : response.text();
  const { code, detail } = type.includes("problem+json") ? await response.json() : { detail: `The service answered ${response.status}.` };
  throw Object.assign(new Error(detail), { status: response.status, code });
}

export const get = (path, query) => call("GET", query ? `${path}?${new URLSearchParams(query)}` : path);

export function upload(path, fields, headers) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) body.append(name, value);
  }
  return call("POST", path, body, headers);
}

export async function download(path, name) {
  const content = await call("GET", path);
  const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
  const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: name });
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}
