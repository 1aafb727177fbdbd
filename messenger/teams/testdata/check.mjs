// Reads a JSON array of a manifest and then cards, and prints a line for each fault that Microsoft's
// packages find in them. The argument is the folder in which those are installed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.argv[2]}/`);
const { AdaptiveCard, SerializationContext, Version } = require("adaptivecards/dist/adaptivecards.js");
const Ajv = require("ajv-draft-04");

/** @param {{manifestVersion: string}} manifest @returns {string[]} */
function manifestFaults(manifest) {
  const folder = `${process.argv[2]}/node_modules/@microsoft/app-manifest/build/json-schemas/teams/v${manifest.manifestVersion}`;
  const schema = JSON.parse(readFileSync(`${folder}/MicrosoftTeams.schema.json`, "utf8"));
  const validate = new Ajv({ strict: false, allErrors: true, validateFormats: false, unicodeRegExp: false }).compile(schema);
  return validate(manifest) ? [] : [JSON.stringify(validate.errors)];
}

/** @param {{version: string}} json @returns {string[]} */
function cardFaults(json) {
  const context = new SerializationContext(Version.parse(json.version));
  const card = new AdaptiveCard();
  card.parse(json, context);
  const events = Array.from({ length: context.eventCount }, (_, i) => context.getEventAt(i));
  return [...events, ...card.validateProperties().validationEvents].map((event) => event.message);
}

const [manifest, ...cards] = JSON.parse(readFileSync(0, "utf8"));
for (const fault of manifestFaults(manifest)) console.log(`manifest: ${fault}`);
for (const [i, card] of cards.entries()) {
  for (const fault of cardFaults(card)) console.log(`card ${i}: ${fault}`);
}
