// Who is signed in.
import { call, get, Refusal, storedKey, storeKey } from "./api.js";
import { FOR_GOOD, need, refreshAll } from "./resources.js";

export const ANALYSTS = ["train", "release", "audit"];

/**
 * Null while a key is needed.
 * @type {() => Api["Identity"] | null}
 */
export const identity = () => need("me", whoAmI, FOR_GOOD);

const whoAmI = async () => (!storedKey() && (await get("health")).needs_key ? null : get("me"));

/**
 * Whether they have any of these roles.
 * @param {string[]} roles
 */
export const can = (...roles) => roles.some((role) => identity()?.roles.includes(role));

/** @param {string} key */
export async function signIn(key) {
  if (/[^!-~]/.test(key)) {
    const detail = "It holds a space or an invisible character, which no key has. Copy it again.";
    throw new Refusal({ detail, field: "key" });
  }
  await call("GET", "me", { headers: { Authorization: `Bearer ${key}` } }).catch((error) => {
    const detail = "This key is not valid. It may be mistyped, or revoked.";
    throw error.status === 401 ? new Refusal({ detail, field: "key" }) : error;
  });
  storeKey(key);
  refreshAll();
}
