// Usage: node data.js FILE
// Prints a page's data as JSON.
import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";

const [, text] = readFileSync(process.argv[2], "utf8").match(/id="data">(.*?)<\/script>/s);
process.stdout.write(text.startsWith('"') ? inflateSync(Buffer.from(text, "base64")) : text);
