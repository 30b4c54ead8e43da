# Writes a long input for the calculator, most of it comments.
BEGIN {
    for (i = 0; i < 26; i++)
        remark = remark " This sentence says nothing that the code does not."
    for (i = 0; i < 100000; i++) {
        print "/*" remark " */"
        print "a = (b + " i ".25) * 3 - c / 7; b = 1.5 ^ 2.5; c = fib(7);"
    }
    print "print a;"
}
