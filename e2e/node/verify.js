// Verifies the signatures of the requests and the key directory given on
// standard input, and prints a line for each.
import { createHash, webcrypto } from "node:crypto";
import { readFileSync } from "node:fs";
import { component, verifySignature, webcrypto as providers } from "http-message-sig";

const { form, directory, requests } = JSON.parse(readFileSync(0, "utf8"));
const keys = JSON.parse(directory.body).keys;
const sha256 = (text, encoding) => createHash("sha256").update(text).digest(encoding);
const fields = (header) => Object.entries(header).flatMap(([name, values]) => values.map((value) => ({ name: name.toLowerCase(), value })));
const describe = ({ url, header }) => ({ kind: "request", method: "GET", targetUri: url, fields: fields(header) });

async function resolveVerifier({ parameters }) {
  const { crv, kty, x } = keys.find(({ crv, kty, x }) => sha256(JSON.stringify({ crv, kty, x }), "base64url") === parameters.keyid);
  return providers.verifier(await webcrypto.subtle.importKey("jwk", { crv, kty, x }, "Ed25519", true, ["verify"]));
}

async function report(message, label, requiredComponents) {
  const policy = { algorithms: ["ed25519"], requiredComponents, requiredParameters: ["created", "expires", "keyid", "tag"], clockSkew: 5 };
  try {
    console.log((await verifySignature(message, { label, policy, resolveVerifier })).parameters.tag);
  } catch (error) {
    console.log(`refused: ${error.code ?? error}`);
  }
}

if (directory.header["Content-Digest"][0] !== `sha-256=:${sha256(directory.body, "base64")}:`) throw new Error("wrong digest");
const response = { kind: "response", status: 200, fields: fields(directory.header), request: describe({ url: directory.url, header: {} }) };
for (const i of keys.keys()) {
  await report(response, `sig${i + 1}`, [component("@authority", { req: true }), ...(form === "ietf" ? ["content-digest"] : [])]);
}
for (const request of requests) {
  await report(describe(request), "sig1", ["@authority", form === "ietf" ? component("signature-agent", { key: "sig1" }) : "signature-agent"]);
}
