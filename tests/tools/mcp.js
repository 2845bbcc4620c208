// Drives `probe mcp` with the official client: node mcp.js PROBE STEPS PATH. A step writes a file, or calls a tool.
// With `until`, the call is left running once that file exists, and a later step `cancel` ends it.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1.0.0" });
const [command, steps, PATH] = process.argv.slice(2);
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: { PATH } }));
const [results, progress, slow] = [[], [], new AbortController()];
for (const { tool, write, until, cancel, ...rest } of JSON.parse(steps)) {
  if (write) {
    writeFileSync(write, rest.text);
  } else if (cancel) {
    slow.abort();
  } else if (until) {
    const options = { signal: slow.signal, onprogress: (update) => progress.push(update) };
    let hasEnded = false;
    const end = () => (hasEnded = true);
    client.callTool({ name: tool, arguments: rest }, undefined, options).then(end, end);
    while (!existsSync(until) && !hasEnded) await setTimeout(20);
  } else {
    results.push(await client.callTool({ name: tool, arguments: rest }));
  }
}
const { tools } = await client.listTools();
console.log(JSON.stringify({ tools, results, progress, instructions: client.getInstructions() }));
await client.close();
