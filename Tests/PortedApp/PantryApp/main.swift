import CoreData
import PantryKit

// A second user of the library's model.
let stack = Stack()
let context = stack.container.viewContext
let jar = NSEntityDescription.insertNewObject(forEntityName: "Jar", into: context) as? Jar
jar?.name = "Honey"
try context.save()
let hasModel = Bundle.main.url(forResource: "Pantry", withExtension: "momd") != nil
print(try context.fetch(Item.fetchRequest()).map { $0.summary(prefix: "") }, #keyPath(Jar.volume), hasModel)
