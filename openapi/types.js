// Writes the API's shapes as TypeScript, so that tsc checks the console against them.
import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const folder = import.meta.dirname;
const { components } = JSON.parse(await readFile(`${folder}/openapi.json`, "utf8"));
const names = Object.keys(components.schemas);

for (const schema of Object.values(components.schemas)) {
  const fields = Object.entries(schema.properties ?? {});
  const withDefaults = fields.filter(([, field]) => "default" in field).map(([name]) => name);
  schema.required = [...(schema.required ?? []), ...withDefaults];
}
const reference = (name) => [name, { $ref: `#/components/schemas/${name}` }];
const all = { properties: Object.fromEntries(names.map(reference)), required: names, components };
const options = { additionalProperties: false, ignoreMinAndMaxItems: true };
await writeFile(`${folder}/api.d.ts`, await compile(all, "Schemas", options));
