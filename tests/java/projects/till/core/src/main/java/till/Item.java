package till;

import lombok.Value;

@Value
public class Item {
  String name;
  Price price;
}
