// Calls to the copy that served the page. The token stays in this tab, and goes to no other address.

import { ask, field } from "./dialogs.js";
import { parse } from "./json.js";

const TOKEN = "potok-token";
const PATIENCE = 60_000;

/** @type {Promise<unknown> | null} */
let signingIn = null;

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} body
 * @param {string | null} token
 */
async function send(method, path, body, token) {
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body !== undefined) headers.set("content-type", "application/json");
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE) };
  try {
    return await fetch(`api/v1/${path}`, { ...options, redirect: "error" });
  } catch {
    throw new Error("This copy does not answer.");
  }
}

/**
 * @param {Response} response
 * @param {(text: string) => unknown} decode
 */
async function read(response, decode = parse) {
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const answer = isJson ? decode(await response.text()) : null;
  if (response.ok && isJson) return answer;
  throw new Error(/** @type {{ error?: string } | null} */ (answer)?.error ?? `The answer was ${response.status}.`);
}

function signIn() {
  return ask({
    title: "Sign in",
    text: "This pipeline asks for its token, the value of POTOK_HTTP_TOKEN. It is kept until you close this tab.",
    fields: [field("Token", { name: "token", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" })],
    action: "Sign in",
    insist: true,
    async run({ token = "" }) {
      await read(await send("GET", "graph", undefined, token.trim()));
      sessionStorage.setItem(TOKEN, token.trim());
    },
  });
}

/**
 * Asks for the token if it has to. A refusal is thrown, with its cause.
 * @template T
 * @param {string} method
 * @param {string} path What follows `/api/v1/`.
 * @param {unknown} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  for (;;) {
    const response = await send(method, path, body, sessionStorage.getItem(TOKEN));
    // The figures of the status are for arithmetic, and all others are only shown.
    if (response.status !== 401) return /** @type {T} */ (await read(response, path === "status" ? JSON.parse : parse));
    sessionStorage.removeItem(TOKEN);
    signingIn ??= signIn().finally(() => {
      signingIn = null;
    });
    await signingIn;
  }
}

/**
 * What a screen has asked for. An answer that a later question has overtaken is dropped.
 * @template T
 */
export class Question {
  /** @type {T | null} */
  answer = null;
  error = "";
  waiting = false;
  #turn = 0;
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  /** @param {Promise<T>} answer */
  async ask(answer) {
    const turn = ++this.#turn;
    this.waiting = true;
    const [outcome] = await Promise.allSettled([answer]);
    if (turn !== this.#turn) return;
    if (outcome.status === "fulfilled") this.answer = outcome.value;
    this.error = outcome.status === "rejected" ? outcome.reason.message : "";
    this.waiting = false;
    this.#app.redraw();
  }
}
