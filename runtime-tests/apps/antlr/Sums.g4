grammar Sums;
file: statement* EOF;
statement: NAME '=' term ';' | 'if' term statement ('else' statement)? | '{' statement* '}';
term: '-' term | term ('*' | '/') term | term ('+' | '-') term | NAME '(' (term (',' term)*)? ')' | '(' term ')' | NAME | NUMBER;
NAME: [a-z]+;
NUMBER: [0-9]+;
SPACE: [ \n]+ -> skip;
