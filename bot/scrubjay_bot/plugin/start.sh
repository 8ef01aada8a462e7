# Runs a hook with the first Python that will do, and remembers which, since looking takes time.
kept="$CLAUDE_PLUGIN_DATA/python"
wanted="$CLAUDE_PLUGIN_OPTION_PYTHON"
python=
probe='import sys; sys.version_info >= (3, 9) and sys.stdout.write(sys.executable)'

[ -f "$kept" ] && { read -r was_wanted; read -r python; } < "$kept"
if [ ! -x "$python" ] || [ "$was_wanted" != "$wanted" ]; then
    for name in "$wanted" python3 python py /usr/bin/python3; do
        python=$("$name" -I -S -c "$probe" < /dev/null 2> /dev/null) && [ -n "$python" ] && break
        python=
    done
    if [ -z "$python" ]; then
        echo '{"systemMessage": "scrubjay: found no Python 3.9 or later, so nothing is recorded or reported. Install it, or name it with /plugin configure scrubjay."}'
        exit 0
    fi
    { printf '%s\n%s\n' "$wanted" "$python" > "$kept"; } 2> /dev/null
fi
exec "$python" -I -S "$CLAUDE_PLUGIN_ROOT/plugin" hook
