// Writes the same invoice as invoice.js, from a list of its lines.
var lines = [];

for (var item = 1; item <= 20000; item++)
    lines.push("item " + item + ": " + (item * 7) % 100 + " pieces\n");
lines.join("").length + " characters";
