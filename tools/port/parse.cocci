// SPDX-License-Identifier: GPL-2.0
// Says where each expression, declaration, function and struct of a file begins and ends.

@initialize:python@
@@

def report(kind, places):
    for p in places:
        print(kind, p.line, p.column, p.line_end, p.column_end)

@expr@
expression E;
position p;
@@
E@p

@script:python@
p << expr.p;
@@
report("expression", p)

@decl@
declaration D;
position p;
@@
D@p

@script:python@
p << decl.p;
@@
report("declaration", p)

@func@
identifier f;
position p;
@@
f@p(...) { ... }

@script:python@
p << func.p;
@@
report("function", p)
