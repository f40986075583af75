#!/usr/bin/env node
// ---
// name: image_info
// description: Print the format and dimensions of a PNG, GIF or JPEG image
// tags: [image]
// command_template: node {filepath} {file}
// args:
//   file:
//     type: string
//     description: The image to look at
//     required: true
// ---
const data = require("node:fs").readFileSync(process.argv[2]);

function describe() {
  const magic = data.toString("latin1", 0, 4);
  if (magic === "\x89PNG") return ["png", data.readUInt32BE(16), data.readUInt32BE(20)];
  if (magic === "GIF8") return ["gif", data.readUInt16LE(6), data.readUInt16LE(8)];
  if (!magic.startsWith("\xff\xd8")) return null;
  for (let at = 2; at + 9 < data.length; at += 2 + data.readUInt16BE(at + 2)) {
    const startsFrame = data[at + 1] >= 0xc0 && data[at + 1] <= 0xc3;
    if (startsFrame) return ["jpeg", data.readUInt16BE(at + 7), data.readUInt16BE(at + 5)];
  }
  return null;
}

const found = describe();
if (!found) {
  console.error("This is not a PNG, GIF or JPEG file.");
  process.exit(1);
}
console.log(`${found[0]} ${found[1]}x${found[2]}`);
