# The errors of enum fftd_status, each with its comment.

$1 ~ /^FFTD_E_/ {
	entry($1)
	gsub(/.*\/\* | \*\/.*/, "")
	print roff($0)
}
