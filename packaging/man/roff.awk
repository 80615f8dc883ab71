# Writing roff.

# Makes text print as it is, so that it can be pasted into a shell.
function escape(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  gsub(/"/, "\\(dq", text)
  gsub(/`/, "\\(ga", text)
  gsub(/~/, "\\(ti", text)
  gsub(/\^/, "\\(ha", text)
  return "\\&" text
}

# Prints a line of a paragraph.
function prose(text) {
  if (block != "prose") {
    end_block()
    print ".PP"
  }
  block = "prose"
  print escape(text)
}

# Prints a line of an example, whose spacing is kept.
function literal(text) {
  if (block != "literal") print ".PP\n.RS 4\n.EX"
  block = "literal"
  print escape(text)
}

function end_block() {
  if (block == "literal") print ".EE\n.RE"
  block = ""
}

END { end_block() }
