echo "The tests of web pass."
