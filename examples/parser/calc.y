/* A calculator: it reads statements such as `a = 2 ^ 10;` and `print fib(a / 40);`.  */
%{
#include <math.h>
#include <stdio.h>

int yylex(void);
static void yyerror(const char *message);
static double fibonacci(double n);

static double variables['z' - 'a' + 1];
%}

%define api.value.type {double}
%token NUMBER VARIABLE PRINT FIB
%left '+' '-'
%left '*' '/'
%right '^'

%%

program
    : %empty
    | program statement ';'
    ;

statement
    : VARIABLE '=' expression       { variables[(int)$1] = $3; }
    | PRINT expression              { printf("%.17g\n", $2); }
    ;

expression
    : NUMBER
    | VARIABLE                      { $$ = variables[(int)$1]; }
    | expression '+' expression     { $$ = $1 + $3; }
    | expression '-' expression     { $$ = $1 - $3; }
    | expression '*' expression     { $$ = $1 * $3; }
    | expression '/' expression     { $$ = $1 / $3; }
    | expression '^' expression     { $$ = pow($1, $3); }
    | FIB '(' expression ')'        { $$ = fibonacci($3); }
    | '(' expression ')'            { $$ = $2; }
    ;

%%

static void yyerror(const char *message)
{
    fprintf(stderr, "calc: %s\n", message);
}

static double fibonacci(double n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void)
{
    return yyparse();
}
