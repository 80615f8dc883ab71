# Turns the output of --help into roff: a program's, or with command=NAME one command's.

# Where CLI11 starts an entry's description. After a longer name, it does so on the next line.
BEGIN { column = 31 }

NR == 1 { summary = $0; next }

/^Usage: / {
  print (command == "" ? ".SH SYNOPSIS" : ".SS " escape(command))
  print "\\fB" escape(substr($0, 8)) "\\fR"
  if (command == "") print ".SH DESCRIPTION"
  prose(summary (summary ~ /\.$/ ? "" : "."))
  next
}

/^(Positionals|Options|Commands):$/ {
  end_block()
  if (command == "") print ".SH " toupper(substr($0, 1, length($0) - 1))
  in_list = 1
  next
}

/^$/ { in_list = 0; end_block(); next }

in_list && command != "" && $1 == "-h,--help" { next }

in_list {
  name = $0
  description = ""
  if (substr($0, column - 1, 1) == " ") {
    name = substr($0, 1, column - 1)
    description = substr($0, column)
  }
  gsub(/^ +| +$/, "", name)
  sub(/ REQUIRED$/, "", name)
  if (match(name, / (Needs|Excludes): /)) {
    relations = "(" substr(name, RSTART + 1) ")"
    name = substr(name, 1, RSTART - 1)
  }
  gsub(/,-/, ", -", name)
  if (name != "") print ".TP\n\\fB" escape(name) "\\fR"
  if (description != "") {
    print escape(description (relations == "" ? "" : " " relations))
    relations = ""
  }
  next
}

/^  / { literal(substr($0, 3)); next }

{ prose($0) }
