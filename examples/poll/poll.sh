# Stands for a request to a service, which is up in the third round.
if [ "$1" -lt 3 ]; then
  sleep 0.1
  echo "- {id: again, run: [sh, poll.sh, '$(($1 + 1))'], expand: true}" > "$WAVEPLAN_OUTPUT"
fi
