// Verifies replays with the wasm build of tests/games: node verify-wasm.mjs MODULE REPLAY...
import { readFileSync } from "node:fs";

const [module, ...replays] = process.argv.slice(2);
// The zip reader links against wasm-bindgen, whose imports verifying never calls.
const refuse = (_, name) => () => {
  throw new Error(`the module called its import ${name}`);
};
const imports = new Proxy({}, { get: () => new Proxy({}, { get: refuse }) });
const { instance } = await WebAssembly.instantiate(readFileSync(module), imports);
const { memory, tickwork_buffer, tickwork_verify } = instance.exports;

// A call may grow the memory, which detaches older views of it.
function buffer(length) {
  const start = tickwork_buffer(length);
  return new Uint8Array(memory.buffer, start, length);
}

let failed = 0;
for (const replay of replays) {
  const bytes = readFileSync(replay);
  buffer(bytes.length).set(bytes);
  const length = tickwork_verify();
  console.log(`${length > 0 ? "ok    " : "FAILED"} ${replay}: ${new TextDecoder().decode(buffer(Math.abs(length)))}`);
  if (length <= 0) failed += 1;
}
console.log(`${replays.length - failed} passed, ${failed} failed`);
process.exit(failed === 0 && replays.length > 0 ? 0 : 1);
