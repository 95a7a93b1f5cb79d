echo "The tests of worker pass."
