// Drives `probe mcp` with the official client: node mcp.js PROBE STEPS. A step calls a tool or writes a file.
import { writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"] }));
const results = [];
for (const { tool, write, text, ...rest } of JSON.parse(process.argv[3])) {
  if (write) writeFileSync(write, text);
  else results.push(await client.callTool({ name: tool, arguments: rest }));
}
console.log(JSON.stringify({ tools: (await client.listTools()).tools, results }));
await client.close();
