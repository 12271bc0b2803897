# Bash reads this before main.sh. Before every command it looks at the real stack, and reports a new frame.
__traceeval_ids=("") __traceeval_depth=0 __traceeval_calls=0
__traceeval_write() { printf '%s\0' "$1" >>"$TRACEEVAL_REPORT"; }

__traceeval_note() {
    local __depth=$((${#FUNCNAME[@]} - 1)) __function=${FUNCNAME[1]}
    if ((__depth > __traceeval_depth + 1)); then __traceeval_write "la function started unseen."; fi
    if ((__depth > __traceeval_depth)); then
        local __parent=${__traceeval_ids[__depth - 1]-}
        # The last frame, and a frame called "source", are top-level code, which has no parent.
        if ((__depth == 1)) || [[ $__function == source ]]; then __function= __parent=; fi
        # A subshell counts on from where its parent was, so an id has the process too.
        __traceeval_ids[__depth]=$BASHPID.$((++__traceeval_calls))
        __traceeval_write "b${__traceeval_ids[__depth]} $__parent ${BASH_SOURCE[1]}"$'\t'"$__function"
        if ((TRACEEVAL_MOST_CALLS && __traceeval_calls > TRACEEVAL_MOST_CALLS)); then exit 1; fi
    fi
    __traceeval_depth=$__depth __traceeval_is_on=1
}

__traceeval_write o
# The probe vouches for its report only if both traps still run at the end.
trap '__traceeval_is_on=; if [[ -o functrace && $__traceeval_is_on ]]; then printf "w\0"; fi >>"$TRACEEVAL_REPORT"' EXIT
set -o functrace
trap '__traceeval_note "$_"' DEBUG
