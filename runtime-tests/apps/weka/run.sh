# Weka cross-validates four kinds of classifier on data that it generates.
# packages: weka
# cp: weka.jar
# timeout: 300
weka() { "$JAVA" -Duser.home="$PWD" -cp "$CP" "weka.$1" "${@:2}"; }
weka datagenerators.classifiers.classification.RandomRBF -n 1200 -a 10 -c 3 -S 1 > points.arff
for classifier in trees.J48 functions.SMO functions.Logistic lazy.IBk; do
  weka classifiers.$classifier -t points.arff -x 5 -o | grep -v '^Time taken'
done
