// Writes a long invoice, a line at a time.
var text = "";

for (var item = 1; item <= 20000; item++)
    text += "item " + item + ": " + (item * 7) % 100 + " pieces\n";
text.length + " characters";
