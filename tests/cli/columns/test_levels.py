def test_a_no_break_space_does_not_make_a_second_level(dataset):
    data = dataset("town,y\n" + "New York,a b\nNew\xa0York,a\xa0b\nLe\xa0Mans,c\n" * 3)
    assert data.X["town"].head(3).to_list() == ["New York", "New York", "Le\xa0Mans"]
    assert data.y.head(3).to_list() == ["a b", "a b", "c"]
