# Turns the commented configuration file into roff: "# text" is prose, and "#key = 1" a setting.

/^#?$/ { end_block(); next }
/^#  / { literal(substr($0, 3)); next }
/^# / { prose(substr($0, 3)); next }
{ sub(/^#/, ""); literal($0) }
