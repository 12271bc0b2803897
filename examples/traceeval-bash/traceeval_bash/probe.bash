# Bash reads this before main.sh. Before every command, it notes the top two frames of the real stack.
declare -A __traceeval_seen

__traceeval_note() {
    # The last frame, and a frame called "source", are top-level code, which has no incoming edge.
    if ((${#FUNCNAME[@]} > 2)) && [[ ${FUNCNAME[1]} != source ]]; then
        local __caller=${FUNCNAME[2]}
        if ((${#FUNCNAME[@]} == 3)) || [[ $__caller == source ]]; then __caller=; fi
        local __edge="${BASH_SOURCE[2]}"$'\t'"$__caller"$'\t'"${BASH_SOURCE[1]}"$'\t'"${FUNCNAME[1]}"
        if [[ -z ${__traceeval_seen[$__edge]-} ]]; then
            __traceeval_seen[$__edge]=1
            printf '%s\n' "$__edge" >>"$TRACEEVAL_REPORT"
        fi
    fi
}

# The last two lines prove that the program left the probe alone.
trap '{ trap -p DEBUG; [[ -o functrace ]] && echo end; } >>"$TRACEEVAL_REPORT"' EXIT
set -o functrace
trap '__traceeval_note "$_"' DEBUG
