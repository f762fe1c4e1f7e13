#!/bin/sh
# A whole task through the JSON API, with curl. It writes to the bottle, and removes what it wrote.
#
#   pillbox serve            # in the project, in another terminal
#   sh examples/api.sh [BOTTLE]
set -eu

api=${PILLBOX_URL:-http://127.0.0.1:4242}/api/v1
token=${PILLBOX_TOKEN:-$(cat "${PILLBOX_HOME:-$HOME/.pillbox}/token")}

# call METHOD PATH [CURL OPTION...]. The token goes in by standard input, where `ps` cannot see it.
call() {
    method=$1 path=$2
    shift 2
    printf 'Authorization: Bearer %s\n' "$token" | curl --silent --show-error --globoff --fail-with-body \
        --request "$method" --header @- --header 'Content-Type: application/json' "$@" "$api$path"
    printf '\n'
}

# field NAME JSON: the first string of that name. With jq, this is `jq -r .NAME`.
field() {
    printf '%s\n' "$2" | grep -o "\"$1\":\"[^\"]*" | head -n 1 | cut -d '"' -f 4
}

echo '# The known bottles'
bottles=$(call GET /bottles)
printf '%s\n' "$bottles"
bottle=/bottles/$(printf '%s' "${1:-$(field name "$bottles")}" | sed 's/ /%20/g')

echo '# Open a prescription'
reply=$(call POST "$bottle/prescriptions" --data '{"title": "Try the API", "agent": "curl"}')
printf '%s\n' "$reply"
prescription=$(field id "$reply")

echo '# Store a pill'
reply=$(call POST "$bottle/pills" --data '{
    "prescription_id": "'"$prescription"'",
    "title": "Retry the payment webhook three times",
    "content": "The provider drops a delivery after the fourth failure.",
    "compound": "decision"
}')
printf '%s\n' "$reply"
pill=$(field id "$reply")

echo '# Search, with a typo'
call GET "$bottle/pills" --get --data-urlencode 'query=webhok retry' --data limit=3

echo '# Revise it, unless someone else has since'
call PATCH "$bottle/pills/$pill" --header "If-Match: \"$(field version "$reply")\"" --data '{"pinned": true}'

echo '# Close the prescription with a summary'
call POST "$bottle/prescriptions/$prescription/close" --data '{"summary": "Tried the API from curl."}'

echo '# What the next agent is told'
call GET "$bottle/context" --get --data-urlencode 'query=payments'

echo '# Discard the pill, restore it, then discard and purge the whole prescription'
call DELETE "$bottle/pills/$pill"
call POST "$bottle/pills/$pill/restore"
call DELETE "$bottle/prescriptions/$prescription"
call DELETE "$bottle/prescriptions/$prescription?purge=true"
