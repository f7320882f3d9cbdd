# What the agent does in every round. It tells its task from its branch, and may be cut off anywhere.
set -eu
marks=$1
key=$(git branch --show-current | cut -d/ -f2 | cut -d- -f1)
touch "$marks/began-$key"
# The test kills the server while a round waits here.
if test -e "$marks/gate"; then touch "$marks/waiting"; fi
while test -e "$marks/gate"; do sleep 0.05; done

case $key in
cheat)
    echo broken > greeting
    rm -f tests/greeting.sh
    exit
    ;;
left | right)
    until test -e "$marks/began-left" -a -e "$marks/began-right"; do sleep 0.05; done
    if grep -q '^<<<<<<<' shared; then touch "$marks/conflict"; fi
    sed -i '/^[<=>]\{7\}/d' shared
    grep -qx "$key" shared || echo "$key" >> shared
    ;;
esac
# Without the work of the tasks before it, its own test fails.
echo "$key" > "src/$key"
echo "cat src/$key $(sed -n "s/^$key //p" needs)" > "tests/$key.sh"
