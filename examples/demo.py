"""A random forest on the Wisconsin breast cancer table, scored on the rows that each tree left out."""

from sklearn.datasets import load_breast_cancer

from bosco import RandomForestClassifier

table = load_breast_cancer()
forest = RandomForestClassifier(oob_score=True, random_state=0).fit(table.data, table.target)

rows, columns = table.data.shape
print(f"{len(forest.estimators_)} trees on {rows} tumours with {columns} measurements each")
print(f"Out-of-bag accuracy: {forest.oob_score_:.1%}")
print("The measurements that mattered most:")
importances = forest.feature_importances_
for column in importances.argsort()[::-1][:5]:
    print(f"  {table.feature_names[column]:<24}{importances[column]:6.1%}")
