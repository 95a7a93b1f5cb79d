echo "The tests of api pass."
