/* The calculator's words.  */
%{
#include "calc.tab.h"

#include <stdlib.h>

static void skip_comment(void);
%}

%option noyywrap nounput

%%

"/*"                        { skip_comment(); }
[0-9]+("."[0-9]+)?          { yylval = strtod(yytext, NULL); return NUMBER; }
"print"                     { return PRINT; }
"fib"                       { return FIB; }
[a-z]                       { yylval = yytext[0] - 'a'; return VARIABLE; }
[ \t\n]+                    { }
.                           { return yytext[0]; }

%%

static void skip_comment(void)
{
    for (int last = 0, next; (next = input()) > 0 && !(last == '*' && next == '/');)
        last = next;
}
