#!/bin/bash
# Stands in for systemctl, systemd-run, networkctl and udevadm, by the name under which it is called.
set -eu
shopt -s nullglob
state=/run/standin
refuse() { echo "$*" >&2; exit 1; }

configure() {
    local port=$1 unit=$2 section='' route='' key value
    [ -n "$(ip -o link show dev "$port" 2>/dev/null)" ] || return 0
    echo "$port reconfigured" >>$state/events
    {
        echo "address flush dev $port scope global"
        echo "link set $port up"
        if [ -e "$state/$port.broken" ]; then rm "$state/$port.broken" && echo "link set far-$port up"; fi
        if [ -e "$state/$port.break" ]; then mv "$state/$port".{break,broken} && echo "link set far-$port down"; fi
        while IFS='=' read -r key value; do
            case $section$key in
                *"["*"]") section=$key ;;
                "[Link]MTUBytes") echo "link set $port mtu $value" ;;
                "[Network]Address") echo "address add $value dev $port" ;;
                "[Route]Destination") route="route replace $value dev $port" ;;
                "[Route]Gateway") route+=" via $value" ;;
                "[Route]Metric" | "[Route]Table") route+=" ${key,} $value" ;;
            esac
            [ -n "$key" ] || { echo "$route" && section='' route=''; }
        done < <(cat "$unit" && echo)
    } | ip -b -
}

# networkctl(1): "If a new, modified or removed .network file is found, then all interfaces which match the file are
# reconfigured." A file that was written again counts as modified.
reload() {
    for unit in /run/systemd/network/10-netplan-*.network; do
        port=${unit##*/10-netplan-} port=${port%.network} stamp=$(stat -c %y%i "$unit")
        if [ ! -e "$state/$port.loaded" ] || [ "$(<"$state/$port.loaded")" != "$stamp" ]; then
            echo "$stamp" >"$state/$port.loaded"
            configure "$port" "$unit"
        fi
    done
    for loaded in "$state"/*.loaded; do
        port=${loaded##*/} port=${port%.loaded}
        [ -e "/run/systemd/network/10-netplan-$port.network" ] || { rm "$loaded" && configure "$port" /dev/null; }
    done
}

# systemd.generator(7): a reload deletes what the generators made, and runs them again. netplan is one.
daemon_reload() {
    [ "${SYSTEMD_OFFLINE:-}" != 1 ] || return 0
    rm -rf /run/systemd/generator && mkdir -p /run/systemd/generator
    /lib/systemd/system-generators/netplan /run/systemd/generator{,,}
}

start_timer() {
    local unit='' delay=''
    while [[ $1 == --* ]]; do
        case $1 in
            --unit=*) unit=${1#*=} ;;
            --on-active=*) delay=${1#*=} ;;
            --quiet | --collect | --timer-property=AccuracySec=*) ;;
            *) refuse "unrecognized option '$1'" ;;
        esac
        shift
    done
    [[ $unit && $delay =~ ^[0-9]+$ ]] || refuse "expected a unit and a delay"
    [ ! -e "$state/$unit.timer" ] || refuse "Unit $unit.timer already exists."
    printf '%q ' "$@" >"$state/$unit.timer"
}

case "${0##*/} $*" in
    "networkctl reload") reload ;;
    "systemd-run "*) start_timer "$@" ;;
    "systemctl -q is-active "*) [ -e "$state/$3" ] ;;
    "systemctl restart "*) echo "$2 restarted" >>$state/events ;;
    "systemctl stop "*) rm "$state/$2" 2>/dev/null || refuse "Failed to stop $2: Unit $2 not loaded." ;;
    "systemctl --no-reload enable "*) [ -e "/etc/systemd/system/$3" ] && : >"$state/$3.enabled" ;;
    "systemctl --no-reload disable "*) [ -e "/etc/systemd/system/$3" ] && rm -f "$state/$3.enabled" ;;
    "systemctl is-system-running") echo running ;;
    "systemctl daemon-reload") daemon_reload ;;
    "udevadm control --reload") ;;
    *) refuse "unknown command: ${0##*/} $*" ;;
esac
