// Reads a message for Teams from standard input with Microsoft's parser, as of the version that the card claims.
// Prints the card's text, or the parser's complaints and exits with 1.
const { readFileSync } = require("node:fs");
const cards = require("adaptivecards/dist/adaptivecards.js");

const { content } = JSON.parse(readFileSync(0, "utf8")).attachments[0];
const context = new cards.SerializationContext(cards.Version.parse(content.version));
const card = new cards.AdaptiveCard();
card.parse(content, context);

const complaints = [
  ...Array.from({ length: context.eventCount }, (_, i) => context.getEventAt(i)),
  ...card.validateProperties().validationEvents,
];
for (const { message } of complaints) {
  console.error(message);
  process.exitCode = 1;
}
for (const block of card.toJSON(context).body) {
  console.log(block.inlines.map((run) => run.text).join(""));
}
