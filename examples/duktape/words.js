// Makes objects, strings and calls, as scripts do.
function word(n) {
    return { text: "w" + (n % 5003), weight: n % 7 };
}

var totals = {};
for (var n = 0; n < 300000; n++) {
    var made = word(n);
    totals[made.text] = (totals[made.text] || 0) + made.weight;
}
Object.keys(totals).length;
